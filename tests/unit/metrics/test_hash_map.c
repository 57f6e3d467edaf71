#include <stdio.h>
#include <stdlib.h>

#include "metrics/hash_map.h"
#include "metrics/string_pool.h"
#include "tests/unit/unit.h"

enum { KEYS = 300 };

/* Few values, near the end of the table, so that runs of items collide and wrap around. */
static uint64_t poor_hash(uint32_t key) {
    return UINT64_MAX - key % 7 * 3;
}

static uint64_t hash_number(const talp_hash_map *map, const void *item) {
    (void)map;
    return poor_hash(*(const uint32_t *)item);
}

static bool is_number(const talp_hash_map *map, const void *item, const void *key) {
    (void)map;
    return *(const uint32_t *)item == *(const uint32_t *)key;
}

static const talp_hash_type numbers = {sizeof(uint32_t), hash_number, is_number};

static uint32_t *find(const talp_hash_map *map, uint32_t key) {
    return talp_hash_map_find(map, &numbers, poor_hash(key), &key);
}

static void an_empty_map_finds_nothing(void) {
    CU_ASSERT_PTR_NULL(find(&(talp_hash_map){0}, 1));
}

static void it_agrees_with_an_array_as_items_come_and_go(void) {
    talp_hash_map map = {0};
    bool present[KEYS + 1] = {0};
    uint64_t seed = 1;
    size_t wrong = 0;
    for (int step = 0; step < 3000; step++) {
        uint32_t key = 1 + (uint32_t)unit_random(&seed, KEYS);
        uint32_t *item = find(&map, key);
        if (item)
            talp_hash_map_remove(&map, &numbers, item);
        else
            CU_ASSERT_FATAL(talp_hash_map_add(&map, &numbers, poor_hash(key), &key));
        present[key] = !present[key];

        size_t count = 0;
        for (key = 1; key <= KEYS; key++) {
            const uint32_t *found = find(&map, key);
            wrong += present[key] ? !found || *found != key : found != NULL;
            count += present[key];
        }
        size_t listed = 0;
        for (size_t slot = 0; slot < map.capacity; slot++)
            listed += talp_hash_map_at(&map, &numbers, slot) != NULL;
        ASSERT_EXACT(map.count, count);
        ASSERT_EXACT(listed, count);
        CU_ASSERT_FATAL(wrong == 0);
    }
    free(map.slots);
}

static void a_pool_keeps_one_copy_of_each_string_as_it_grows(void) {
    talp_string_pool pool = {0};
    const char *copies[KEYS];
    char text[16];
    for (int key = 0; key < KEYS; key++) {
        snprintf(text, sizeof text, "%d", key);
        CU_ASSERT_PTR_NULL(talp_string_pool_find(&pool, text));
        copies[key] = talp_string_pool_add(&pool, text);
    }
    for (int key = 0; key < KEYS; key++) {
        snprintf(text, sizeof text, "%d", key);
        CU_ASSERT_STRING_EQUAL(copies[key], text);
        CU_ASSERT_PTR_EQUAL(talp_string_pool_find(&pool, text), copies[key]);
        CU_ASSERT_PTR_EQUAL(talp_string_pool_add(&pool, text), copies[key]);
    }
    ASSERT_EXACT(pool.count, KEYS);
    talp_string_pool_free(&pool);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(an_empty_map_finds_nothing),
    UNIT_TEST(it_agrees_with_an_array_as_items_come_and_go),
    UNIT_TEST(a_pool_keeps_one_copy_of_each_string_as_it_grows),
    CU_TEST_INFO_NULL,
};

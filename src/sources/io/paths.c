#include "src/sources/io/paths.h"

#include <sys/stat.h>

#include "src/sources/io/names.h"

enum { SETS = 8, WAYS = 4 };

/* Of a folder's absolute name, with a slash at its end. */
typedef struct {
    talp_io_name_hashes hashes;
    uint32_t length;
    uint32_t holds_files; /* whatever their names; not so the root, /dev or /proc */
} folder_summary;

/* The name is apart, since it is needed only for a new row. */
typedef struct {
    talp_sealed_word summary[TALP_SEALED_WORDS(sizeof(folder_summary))];
    talp_sealed_word name[TALP_SEALED_WORDS(TALP_IO_NAME_SIZE)];
} folder_entry;

typedef struct {
    folder_entry *entry;
    uint64_t key;
} folder_place;

talp_io_recent_paths talp_io_recent;
static folder_entry folders[SETS][WAYS];

/* Only a hint at the way that holds a key. The ways of a set are filled in turn. */
static _Atomic uint64_t folder_keys[SETS][WAYS];
static _Atomic unsigned turns[SETS];

/* The thread's latest presumption. Once it is settled, the path need not be verified again. */
static TALP_THREAD_LOCAL struct {
    uint64_t key;
    uint64_t claim;
} latest;

static void note_path(uint64_t key, talp_io_target target) {
    talp_sealed_write(talp_io_recent_entry(key), key, &target, sizeof target);
}

static size_t whole_words(size_t length) {
    return (length + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
}

/* The entry is NULL if the key has none. */
TALP_HOT_INLINE folder_place place_for(uint64_t key) {
    for (int way = 0; way < WAYS; way++)
        if (TALP_LOAD(folder_keys[key % SETS][way]) == key)
            return (folder_place){&folders[key % SETS][way], key};
    return (folder_place){NULL, key};
}

/* Of the folder that the path names before its last step. One is known for opening files only
 * after a file in it has turned out to be no link. */
TALP_HOT_INLINE folder_place place_of(const talp_io_path *path, const char *step) {
    return place_for(talp_io_hash_path(path->context, path->text, (size_t)(step - path->text),
                                       path->opened >= 0));
}

/* Cuts the name after `length` letters, and ends it with a slash. */
static void note_folder(folder_place place, char name[TALP_IO_NAME_SIZE], size_t length) {
    if (name[0] != '/' || length + 2 > TALP_IO_NAME_SIZE)
        return;
    if (!length || name[length - 1] != '/')
        name[length++] = '/';
    memset(name + length, 0, whole_words(length + 1) - length);
    folder_summary summary = {talp_io_hash_name(TALP_IO_NO_NAME, name), (uint32_t)length,
                              length > 1 && talp_io_nature_of(name) == TALP_IO_FILE};
    if (!place.entry) {
        size_t set = place.key % SETS;
        unsigned way = turns[set]++ % WAYS;
        TALP_STORE(folder_keys[set][way], place.key);
        place.entry = &folders[set][way];
    }
    talp_sealed_write(place.entry->name, place.key, name, whole_words(length));
    talp_sealed_write(place.entry->summary, place.key, &summary, sizeof summary);
}

TALP_HOT_INLINE bool recall_folder(folder_place place, folder_summary *summary) {
    return place.entry &&
           talp_sealed_read(place.entry->summary, place.key, summary, sizeof *summary) &&
           summary->length < TALP_IO_NAME_SIZE;
}

static bool recall_name(folder_place place, size_t length, char name[TALP_IO_NAME_SIZE]) {
    bool is_whole = talp_sealed_read(place.entry->name, place.key, name, whole_words(length));
    name[length] = '\0';
    return is_whole;
}

static talp_io_nature name_base(const talp_io_path *path, char name[TALP_IO_NAME_SIZE]) {
    folder_place place = place_for(path->context);
    folder_summary summary;
    if (recall_folder(place, &summary) && recall_name(place, summary.length, name))
        return TALP_IO_FILE;
    talp_io_nature nature = talp_io_name_base(path->base, name);
    note_folder(place, name, strlen(name));
    return nature;
}

/* Leaves links as they are. The name is empty if the base has none, or one that is too long. */
static talp_io_nature name_by_letters(const talp_io_path *path, char name[TALP_IO_NAME_SIZE]) {
    name[0] = '\0';
    if (path->text[0] != '/') {
        talp_io_nature nature = name_base(path, name);
        if (name[0] != '/') {
            name[0] = '\0';
            return nature;
        }
    }
    talp_io_append_steps(name, path->text);
    return talp_io_nature_of(name);
}

/* Not so with "..", O_TMPFILE, a name that was cut, or a link such as /dev/stdout. */
static bool ends_with(const char *name, const char *step) {
    const char *slash = strrchr(name, '/');
    return slash && strcmp(slash + 1, step) == 0;
}

static void note_folder_of(const talp_io_path *path, const char *step,
                           char name[TALP_IO_NAME_SIZE]) {
    if (ends_with(name, step))
        note_folder(place_of(path, step), name, strlen(name) - strlen(step));
}

static talp_io_target name_unopened(const talp_io_path *path, const char *step, uint64_t key,
                                    char name[TALP_IO_NAME_SIZE]) {
    talp_io_target target =
        name_by_letters(path, name) == TALP_IO_FILE ? talp_io_file_named(name) : TALP_IO_NO_TARGET;
    note_path(key, target);
    note_folder_of(path, step, name);
    return target;
}

/* If a link was on the way, the file's folder need not be that of its neighbours. */
static talp_io_target name_opened(const talp_io_path *path, const char *step, uint64_t key,
                                  char name[TALP_IO_NAME_SIZE]) {
    talp_io_target target = talp_io_learn_name(path->opened, name);
    if (!ends_with(name, step))
        return target;
    note_path(key, target);
    if (target == TALP_IO_NO_TARGET)
        return target;
    uint64_t resolved = talp_hash_text(name);
    if (!path->is_created)
        name_by_letters(path, name);
    if (talp_hash_text(name) == resolved)
        note_folder_of(path, step, name);
    return target;
}

static __attribute__((noinline)) talp_io_target name_whole(const talp_io_path *path,
                                                           const char *step, uint64_t key) {
    char name[TALP_IO_NAME_SIZE];
    return (path->opened < 0 ? name_unopened : name_opened)(path, step, key, name);
}

static __attribute__((noinline)) talp_io_target
make_row(folder_place place, size_t length, const char *step, talp_io_name_hashes hashes) {
    char name[TALP_IO_NAME_SIZE];
    if (!recall_name(place, length, name))
        return TALP_IO_UNKNOWN_TARGET;
    memcpy(name + length, step, strlen(step) + 1);
    return talp_io_file_hashed(hashes, name);
}

static bool is_name(const char *step) {
    return step[0] && !(step[0] == '.' && (!step[1] || (step[1] == '.' && !step[2])));
}

static uint64_t claim_of(int descriptor, talp_io_target presumed) {
    return talp_hash_word(presumed, (unsigned)descriptor);
}

talp_io_target talp_io_target_of_new_path(const talp_io_path *path, uint64_t key) {
    const char *slash = memrchr(path->text, '/', path->length);
    const char *step = slash ? slash + 1 : path->text;
    size_t before_step = (size_t)(step - path->text);
    folder_place place = place_of(path, step);
    folder_summary folder;
    if (!is_name(step) || !recall_folder(place, &folder) || !folder.holds_files ||
        folder.length + path->length - before_step >= TALP_IO_NAME_SIZE)
        return name_whole(path, step, key);

    talp_io_name_hashes hashes = talp_io_hash_name(folder.hashes, step);
    talp_io_target target = talp_io_file_if_known(hashes);
    if (!target &&
        (target = make_row(place, folder.length, step, hashes)) == TALP_IO_UNKNOWN_TARGET)
        return name_whole(path, step, key);
    if (path->opened < 0 || path->is_created) {
        note_path(key, target);
    } else {
        target |= TALP_IO_PRESUMED;
        latest.key = key;
        latest.claim = claim_of(path->opened, target);
    }
    if (path->opened >= 0)
        talp_io_set_target(path->opened, target);
    return target;
}

static talp_io_target settle(int descriptor, talp_io_target presumed, talp_io_target target) {
    talp_io_set_target(descriptor, target);
    if (latest.claim == claim_of(descriptor, presumed))
        note_path(latest.key, target);
    latest.claim = 0;
    return target;
}

talp_io_target talp_io_verify(int descriptor, talp_io_target presumed) {
    return settle(descriptor, presumed,
                  talp_io_is_surely_file(descriptor) ? talp_io_file_of(presumed)
                                                     : talp_io_learn_target(descriptor));
}

talp_io_target talp_io_verify_by_mode(int descriptor, talp_io_target presumed, unsigned mode) {
    return settle(descriptor, presumed,
                  S_ISREG(mode) || S_ISDIR(mode) ? talp_io_file_of(presumed)
                                                 : TALP_IO_UNKNOWN_TARGET);
}

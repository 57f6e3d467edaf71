#include "src/job/saving/node_peers.h"

#include <fcntl.h>
#include <unistd.h>

#include "metrics/hash.h"
#include "src/base/own_descriptor.h"

/* Written at the end of MPI_Init. The byte after the ranks' says that one has left. */
static talp_own_descriptor device = {.number = -1};
static off_t first_byte;
static int ranks;
static int own_rank;

static struct flock lock_of(short type, int index) {
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = first_byte + index, .l_len = 1};
}

static void hold(int index) {
    struct flock lock = lock_of(F_RDLCK, index);
    fcntl(talp_own_descriptor_get(&device), F_OFD_SETLK, &lock);
}

/* A wider lock is some other program's. */
static bool is_held(int index) {
    struct flock lock = lock_of(F_WRLCK, index);
    return fcntl(talp_own_descriptor_get(&device), F_OFD_GETLK, &lock) == 0 &&
           lock.l_type == F_RDLCK && lock.l_start >= first_byte && lock.l_len > 0 &&
           lock.l_start + lock.l_len <= first_byte + ranks + 1;
}

void talp_node_peers_join(const char *launch, int rank, int size) {
    int file = ranks ? -1 : open("/dev/zero", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    talp_own_descriptor_copy(&device, file);
    close(file);
    first_byte = (off_t)(talp_hash_text(launch) >> 2);
    ranks = size;
    own_rank = rank;
    hold(rank);
}

void talp_node_peers_mark_left(void) {
    hold(ranks);
}

bool talp_node_peers_are_all_monitored(void) {
    int rank = 0;
    while (rank < ranks && (rank == own_rank || is_held(rank)))
        rank++;
    return ranks && rank == ranks;
}

bool talp_node_peers_one_has_left(void) {
    return is_held(ranks);
}

void talp_node_peers_after_fork(void) {
    talp_own_descriptor_close(&device);
}

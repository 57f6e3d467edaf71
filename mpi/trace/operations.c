#include "mpi/trace/operations.h"

#include <errno.h>
#include <stdlib.h>

#include "mpi/trace/persistent.h"
#include "src/sources/trace/windows.h"

TALP_READ_MOSTLY _Atomic bool talp_mpi_needs_statuses;

/* Under the trace's lock. */
static struct {
    uintptr_t handle;
    uint64_t size;
} last_type;

static bool is_wildcard(const talp_mpi_arguments *arguments) {
    int source = arguments->call.shape->source;
    return talp_int_at(&arguments->call, source) == talp_mpi_abi.any_source ||
           talp_int_at(&arguments->call, source + 1) == talp_mpi_abi.any_tag;
}

/* MPI overwrites the handles of the requests that it completes. */
static bool keep_requests(talp_mpi_arguments *arguments) {
    const talp_mpi_shape *shape = arguments->call.shape;
    const void *requests = talp_ints_at(&arguments->call, shape->requests);
    int count = shape->requests == 1 ? 1 : talp_int_at(&arguments->call, 1);
    arguments->request_count = count;
    /* MPI_Request_get_status alone takes a handle itself. */
    if (shape->only_looks && shape->requests == 1) {
        talp_word word = talp_handle_at(&arguments->call, 1);
        uint32_t narrow = (uint32_t)word;
        memcpy(arguments->room, talp_mpi_abi.handle_size == sizeof word ? (void *)&word : &narrow,
               talp_mpi_abi.handle_size);
        arguments->requests = arguments->room;
        return true;
    }
    arguments->requests = requests;
    if (count <= 0 || !requests || shape->only_looks || shape->meaning == TALP_SHAPE_START)
        return true;

    bool lends =
        shape->status && TALP_LOAD(talp_mpi_needs_statuses) && talp_lacks_status(&arguments->call);
    talp_word *room = arguments->room;
    if (count > TALP_MPI_FEW_REQUESTS) {
        int application_errno = errno;
        room = arguments->allocated =
            malloc((size_t)count * (sizeof *room + (lends ? TALP_MPI_MAX_STATUS_SIZE : 0)));
        errno = application_errno;
        if (!room)
            return false;
    }
    arguments->requests = memcpy(room, requests, (size_t)count * talp_mpi_abi.handle_size);
    if (lends)
        arguments->call.words[shape->status - 1] = (talp_word)memset(
            room + count, 0, (size_t)(shape->index ? 1 : count) * talp_mpi_abi.status_size);
    return true;
}

bool talp_mpi_arguments_prepare_any(talp_mpi_arguments *arguments) {
    const talp_mpi_shape *shape = arguments->call.shape;
    if (shape->requests)
        return keep_requests(arguments);
    if (shape->source && is_wildcard(arguments)) {
        if (shape->mode)
            TALP_STORE(talp_mpi_needs_statuses, true);
        else if (talp_lacks_status(&arguments->call))
            arguments->call.words[shape->status - 1] = (talp_word)arguments->room;
    }
    /* Before the call, since another thread may be given the handle as soon as it is free. */
    if (shape->meaning == TALP_SHAPE_FREE_COMMUNICATOR && talp_word_at(&arguments->call, 1) &&
        talp_trace_lock()) {
        talp_traced_communicator_forget(talp_handle_behind(&arguments->call, 1));
        talp_trace_unlock();
    }
    return true;
}

void talp_mpi_arguments_free(talp_mpi_arguments *arguments) {
    int application_errno = errno;
    free(arguments->allocated);
    errno = application_errno;
}

/* Wildcards, MPI_PROC_NULL and MPI_ROOT are negative in every ABI, and become 0. */
static uint64_t plus_one(int value) {
    return value < 0 ? 0 : (uint64_t)value + 1;
}

static uint64_t status_field(const char *status, size_t offset) {
    int value;
    memcpy(&value, status + offset, sizeof value);
    return plus_one(value);
}

static inline uint64_t bytes_at(const talp_mpi_arguments *arguments, int position) {
    int64_t count = position ? talp_count_at(&arguments->call, position) : 0;
    if (count <= 0)
        return 0;
    uintptr_t type = talp_handle_at(&arguments->call, position + 1);
    if (type != last_type.handle) {
        last_type.handle = type;
        last_type.size = talp_mpi_abi.type_size(type);
    }
    return (uint64_t)count * last_type.size;
}

void talp_mpi_arguments_forget_type(void) {
    last_type.handle = 0;
}

static TALP_COLD void remember(talp_trace_kind kind, uint64_t handle, const uint64_t *numbers) {
    talp_persistent_request *request = talp_persistent_request_of(handle);
    if (request) {
        request->kind = kind;
        memcpy(request->numbers, numbers, sizeof request->numbers);
    }
}

/* A persistent collective is known by its turn, so only its first record will do. */
TALP_HOT_INLINE void put_operation(talp_trace_kind kind, talp_trace_mode mode, uint64_t request,
                                   const uint64_t *numbers) {
    if (TALP_UNLIKELY(mode == TALP_TRACE_PERSISTENT))
        remember(kind, request, numbers);
    talp_trace_put(kind, mode, request, numbers);
}

static void define_in_window(uint64_t handle) {
    talp_persistent_request *request =
        TALP_LOAD(talp_windows.is_recording) ? talp_persistent_request_of(handle) : NULL;
    if (!request || request->kind == TALP_TRACE_FUNCTION ||
        request->defined_in == talp_windows.number + 1)
        return;
    request->defined_in = talp_windows.number + 1;
    talp_traced_communicator_define_in_window(request->communicator);
    talp_windows_put(request->kind, TALP_TRACE_PERSISTENT, handle, request->numbers);
}

/* Here and below, a kind that is constant lets the compiler unroll the encoder. */
static void put_send(const talp_mpi_arguments *arguments, uint64_t slot, talp_trace_mode mode,
                     uint64_t request) {
    const talp_mpi_shape *shape = arguments->call.shape;
    const uint64_t *numbers =
        TALP_TRACE_NUMBERS(slot, plus_one(talp_int_at(&arguments->call, shape->destination)),
                           plus_one(talp_int_at(&arguments->call, shape->destination + 1)),
                           bytes_at(arguments, shape->count));
    if (shape->is_synchronous)
        put_operation(TALP_TRACE_SYNC_SEND, mode, request, numbers);
    else
        put_operation(TALP_TRACE_SEND, mode, request, numbers);
}

static void put_receive(const talp_mpi_arguments *arguments, uint64_t slot, uint64_t request) {
    const talp_mpi_shape *shape = arguments->call.shape;
    uint64_t source = plus_one(talp_int_at(&arguments->call, shape->source));
    uint64_t tag = plus_one(talp_int_at(&arguments->call, shape->source + 1));
    if (!shape->mode && (!source || !tag)) {
        const char *status = (const char *)talp_word_at(&arguments->call, shape->status);
        source = status_field(status, talp_mpi_abi.source_offset);
        tag = status_field(status, talp_mpi_abi.tag_offset);
    }
    const uint64_t *numbers = TALP_TRACE_NUMBERS(slot, source, tag);
    if (shape->only_looks)
        talp_trace_put(TALP_TRACE_PROBE, shape->mode, request, numbers);
    else
        put_operation(TALP_TRACE_RECEIVE, shape->mode, request, numbers);
}

static void put_request(talp_trace_kind kind, talp_trace_mode mode, uint64_t request) {
    talp_trace_put(kind, mode, request, TALP_TRACE_NUMBERS(0));
}

/* Of a send and a receive in one call, the receive has the request: the send waits for nobody. */
static void put_messages(const talp_mpi_arguments *arguments, uint64_t slot) {
    const talp_mpi_shape *shape = arguments->call.shape;
    uint64_t request = talp_handle_behind(&arguments->call, shape->request);
    bool sends = talp_has_peer(&arguments->call, shape->destination);
    bool receives = talp_has_peer(&arguments->call, shape->source);
    if (sends)
        put_send(arguments, slot, receives ? TALP_TRACE_BLOCKING : shape->mode, request);
    if (receives)
        put_receive(arguments, slot, request);
    if (!receives && request && talp_posted_slot(arguments->posted, request)->request == request)
        talp_posted_slot(arguments->posted, request)->request = 0;
    if (!sends && !receives && shape->mode)
        put_operation(TALP_TRACE_NOTHING, shape->mode, request, TALP_TRACE_NUMBERS(0));
}

static void put_collective(const talp_mpi_arguments *arguments,
                           const talp_traced_communicator *communicator) {
    static const uint8_t roles[][2] = {
        [TALP_PATTERN_ALL] = {TALP_TRACE_AWAITS_ALL},
        [TALP_PATTERN_FROM_ROOT] = {TALP_TRACE_AWAITS_ROOT, TALP_TRACE_IS_AWAITED_ROOT},
        [TALP_PATTERN_TO_ROOT] = {TALP_TRACE_AWAITS_NOBODY, TALP_TRACE_AWAITS_ALL},
        [TALP_PATTERN_SCAN] = {TALP_TRACE_AWAITS_LOWER}};
    const talp_mpi_shape *shape = arguments->call.shape;
    const talp_mpi_sides *sides = &communicator->sides;
    int root = shape->root ? talp_int_at(&arguments->call, shape->root) : -1;
    bool is_root =
        shape->root && root == (sides->remote.size ? talp_mpi_abi.root : sides->local.rank);
    bool stands_by = shape->root && root == talp_mpi_abi.proc_null;
    int count = stands_by ? 0 : is_root ? shape->count_at_root : shape->count;
    uint64_t role = roles[shape->pattern][is_root];
    /* With no data to wait for, MPI returns at once. */
    if (stands_by ||
        (count && !talp_count_at(&arguments->call, count) && role != TALP_TRACE_IS_AWAITED_ROOT))
        role = TALP_TRACE_AWAITS_NOBODY;
    talp_trace_put(
        TALP_TRACE_COLLECTIVE, shape->mode, talp_handle_behind(&arguments->call, shape->request),
        TALP_TRACE_NUMBERS(communicator->slot, role, plus_one(root), bytes_at(arguments, count)));
}

/* If it is a receive that was posted before the window. */
static void put_carried(const talp_mpi_arguments *arguments, uint64_t request, bool has_status) {
    talp_posted_receive *posted = talp_posted_slot(arguments->posted, request);
    if (posted->request != request)
        return;
    posted->request = 0;
    bool is_wildcard = posted->source < 0 || posted->tag < 0;
    if (is_wildcard)
        TALP_STORE(talp_mpi_needs_statuses, true);
    if (posted->window == TALP_LOAD(talp_windows.number) || (is_wildcard && !has_status))
        return;
    talp_traced_communicator *on =
        talp_traced_communicator_if_live(posted->communicator & talp_mpi_abi.handle_mask);
    if (!on)
        return;
    talp_traced_communicator_define_in_window(on);
    talp_windows_put(
        TALP_TRACE_CARRIED, TALP_TRACE_BLOCKING, 0,
        TALP_TRACE_NUMBERS(on->slot, plus_one(posted->source), plus_one(posted->tag), request));
}

static void put_done(const talp_mpi_arguments *arguments, uint64_t request, int status_index) {
    const talp_mpi_shape *shape = arguments->call.shape;
    bool has_status = !shape->only_looks && TALP_LOAD(talp_mpi_needs_statuses) &&
                      !talp_lacks_status(&arguments->call);
    put_carried(arguments, request, has_status);
    if (!has_status) {
        put_request(shape->only_looks ? TALP_TRACE_SEEN_DONE : TALP_TRACE_DONE, TALP_TRACE_REQUEST,
                    request);
        return;
    }
    const char *status = (const char *)talp_word_at(&arguments->call, shape->status) +
                         (size_t)status_index * talp_mpi_abi.status_size;
    if (talp_trace.has_cancels && talp_mpi_abi.was_cancelled(status))
        put_request(TALP_TRACE_CANCELLED, TALP_TRACE_REQUEST, request);
    else
        talp_trace_put(TALP_TRACE_DONE_FROM, TALP_TRACE_REQUEST, request,
                       TALP_TRACE_NUMBERS(status_field(status, talp_mpi_abi.source_offset),
                                          status_field(status, talp_mpi_abi.tag_offset)));
}

static void record_completions(const talp_mpi_arguments *arguments, const talp_traced_call *call) {
    const talp_mpi_shape *shape = arguments->call.shape;
    const int *indices = shape->index        ? talp_ints_at(&arguments->call, shape->index)
                         : shape->done_count ? talp_ints_at(&arguments->call, shape->done_count + 1)
                                             : NULL;
    int count = shape->index        ? 1
                : shape->done_count ? *talp_ints_at(&arguments->call, shape->done_count)
                                    : arguments->request_count;
    bool found_any = false;
    for (int at = 0; at < count; at++) {
        int index = indices ? indices[at] : at;
        if (index < 0 || index >= arguments->request_count ||
            talp_handle_in(arguments->requests, index) == talp_mpi_abi.no_request)
            continue;
        if (!found_any)
            talp_trace_call(call, TALP_TRACE_CALL);
        found_any = true;
        put_done(arguments, talp_handle_in(arguments->requests, index), at);
    }
    if (!found_any)
        talp_trace_poll(call, TALP_TRACE_POLLS);
}

static void record_on_communicator(const talp_mpi_arguments *arguments,
                                   const talp_traced_call *call) {
    const talp_mpi_shape *shape = arguments->call.shape;
    uintptr_t created = talp_handle_behind(&arguments->call, shape->created);
    talp_traced_communicator *communicator =
        shape->without_parent
            ? talp_traced_communicator_found(created)
            : talp_traced_communicator_of(talp_handle_at(&arguments->call, shape->communicator));
    talp_trace_call(call, communicator ? TALP_TRACE_CALL : TALP_TRACE_KEPT_CALL);
    if (communicator)
        talp_traced_communicator_define_in_window(communicator);
    talp_persistent_request *request =
        shape->mode == TALP_TRACE_PERSISTENT
            ? talp_persistent_request_of(talp_handle_behind(&arguments->call, shape->request))
            : NULL;
    if (request)
        request->communicator = communicator;
    if (communicator && (shape->meaning == TALP_SHAPE_COLLECTIVE || shape->created))
        put_collective(arguments, communicator);
    else if (communicator)
        put_messages(arguments, communicator->slot);
    if (shape->created && !shape->without_parent)
        talp_traced_communicator_derive(communicator, created, shape->mode);
}

void talp_mpi_arguments_record(const talp_mpi_arguments *arguments, const talp_traced_call *call) {
    const talp_mpi_shape *shape = arguments->call.shape;
    if (shape->flag && !*talp_ints_at(&arguments->call, shape->flag)) {
        talp_trace_poll(call, TALP_TRACE_POLLS);
    } else if (shape->communicator || shape->created) {
        record_on_communicator(arguments, call);
    } else if (shape->meaning == TALP_SHAPE_COMPLETE) {
        record_completions(arguments, call);
    } else {
        talp_trace_call(call, TALP_TRACE_CALL);
        if (shape->meaning == TALP_SHAPE_CANCEL)
            talp_mpi_needs_statuses = talp_trace.has_cancels = true;
        if (shape->meaning == TALP_SHAPE_MESSAGES)
            put_messages(arguments, 0);
        for (int at = 0; shape->meaning == TALP_SHAPE_START && at < arguments->request_count; at++)
            define_in_window(talp_handle_in(arguments->requests, at));
        for (int at = 0; shape->requests && at < arguments->request_count; at++)
            put_request(shape->meaning == TALP_SHAPE_START ? TALP_TRACE_START : TALP_TRACE_FREE,
                        TALP_TRACE_REQUEST, talp_handle_in(arguments->requests, at));
    }
}

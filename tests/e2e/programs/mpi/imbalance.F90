! Rank 0 works 50 ms and rank 1 200 ms. Then come the calls that wrappers tend to get wrong.
! The binding is chosen with -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08.
program imbalance
#if defined USE_MPI_F08
    use mpi_f08
#elif defined USE_MPI
    use mpi
#endif
    use iso_c_binding
    implicit none
#if defined MPIF_H
    include 'mpif.h'
#endif
    interface
        integer(c_int) function usleep(microseconds) bind(c)
            import c_int
            integer(c_int), value :: microseconds
        end function
    end interface
#if defined USE_MPI_F08
    type(MPI_Info) :: info
#else
    integer :: info
#endif
    integer :: rank, error, length, total(1), mine(1), gathered(2), theirs(1)
    integer(MPI_ADDRESS_KIND) :: tag_bound
    integer(8) :: started, ended, rate
    character(MPI_MAX_OBJECT_NAME) :: name
    character(20) :: value
    logical :: found

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call system_clock(started, rate)
    error = usleep(50000 + 150000 * rank)
    call system_clock(ended)
    call MPI_Barrier(MPI_COMM_WORLD, error)

    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (total(1) /= 3) error stop 'MPI_IN_PLACE'

    mine = 10 + rank
    call MPI_Sendrecv(mine, 1, MPI_INTEGER, 1 - rank, 0, theirs, 1, MPI_INTEGER, 1 - rank, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    if (theirs(1) /= 11 - rank .or. error /= MPI_SUCCESS) error stop 'MPI_STATUS_IGNORE'

    call MPI_Allgatherv(mine, 1, MPI_INTEGER, gathered, [1, 1], [1, 0], MPI_INTEGER, &
                        MPI_COMM_WORLD, error)
    if (any(gathered /= [11, 10])) error stop 'MPI_Allgatherv'

    call MPI_Comm_set_name(MPI_COMM_WORLD, 'all of us', error)
    call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, error)
    if (name /= 'all of us' .or. length /= 9) error stop 'one string'

    call MPI_Info_create(info, error)
    call MPI_Info_set(info, 'colour', 'deep blue', error)
    call MPI_Info_get(info, 'colour', len(value), value, found, error)
    call MPI_Info_free(info, error)
    if (.not. found .or. value /= 'deep blue') error stop 'two strings'

    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, tag_bound, found, error)
    if (.not. found .or. tag_bound < 32767) error stop 'MPI_Comm_get_attr'

    call MPI_Pcontrol(0)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Pcontrol(1)

    call MPI_Finalize(error)
    print '(a, i0, a, f0.3, a)', '{"worked": ', rank, ', "ms": ', 1d3 * (ended - started) / rate, '}'
end program

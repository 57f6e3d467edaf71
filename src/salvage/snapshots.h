/* The thread of --talp-snapshot. */
#ifndef TALP_SALVAGE_SNAPSHOTS_H
#define TALP_SALVAGE_SNAPSHOTS_H

/* Takes snapshots from now on, or with 0 none. Called under the monitor's lock. */
void talp_snapshots_schedule(double interval_s);

#endif

/* Tells when libgomp runs a task. It copies a task's data and keeps only the function beside it,
 * so each distinct task function gets a stand-in of its own. */
#ifndef TALP_OMPT_TASK_THUNKS_H
#define TALP_OMPT_TASK_THUNKS_H

typedef void talp_outlined(void *data);

/* A function that runs `body` as useful time; `body` itself if all stand-ins are taken. */
talp_outlined *talp_task_thunk(talp_outlined *body);

#endif

/* Where things are, in the yard and in a cell. */
#pragma once

/* A cell's user, inside it; and outside, when root started it. */
enum { CELL_USER = 1000, UNPRIVILEGED_USER = 65534 };
#define CELL_NAME "warrant"

#define CELL_OWN "/warrant"
#define CELL_WORKSPACE CELL_OWN "/workspace"
#define CELL_CHECK CELL_OWN "/check"
#define CELL_SHARED CELL_OWN "/shared"
#define CELL_HOME CELL_OWN "/home"
#define CELL_BIN CELL_OWN "/bin"
#define CELL_REPORT CELL_OWN "/report"
#define CELL_LISTENERS CELL_OWN "/listeners"
#define CELL_BRIDGE CELL_OWN "/bridge"
#define CELL_GIT CELL_OWN "/git"           /* where the workspace's .git leads */
#define CELL_SNAPSHOT CELL_OWN "/snapshot" /* read-only; that repository is made from it */
#define REPORT_FILE "cases"
#define LOG_FILE "names" /* beside it: see names/log.h */
#define CELL_DOOR CELL_OWN "/door"
#define CELL_SECRETS CELL_OWN "/secrets" /* the names of the variables that stand-ins withhold */
#define RUNNER "warrant-run"

#define AGENT_OWN CELL_OWN "/run" /* writable, and read by warrant afterwards */
#define AGENT_SOCKET AGENT_OWN "/socket"
enum { AGENT_PROXY_PORT = 31128 };

#define YARD_SYSTEM "/system" /* the top of every cell's root: usr, etc, dev and so on */
#define YARD_MOUNTS "/mounts"
#define YARD_LIVE "/live"
#define YARD_LAYERS "/layers" /* by lane and step of setup: a disk for what it writes */
#define YARD_SPLIT "/split"
#define YARD_STANDINS YARD_SPLIT "/workspace"
#define YARD_SPLIT_BIN YARD_SPLIT "/bin"
#define YARD_SHARED_BIN "/shared-bin"
#define YARD_PROC "/proc"
#define YARD_JOB "/job"   /* each split job mounts here what its two cells share */
#define YARD_CELL "/cell" /* each cell mounts its own disk here */
#define JOB_SHARED YARD_JOB "/shared"
#define JOB_DOOR YARD_JOB "/door"

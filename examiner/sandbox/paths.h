/* Where things are, in the staging root and in a cell. */
#pragma once

/* A cell's user is CELL_USER inside. If root started the cell, it is UNPRIVILEGED_USER outside. */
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
#define CELL_SNAPSHOT CELL_OWN "/snapshot" /* read-only; CELL_GIT is made from it */
#define REPORT_FILE "cases"
#define LOG_FILE "names" /* in CELL_REPORT, like REPORT_FILE: see test_names/log.h */
#define CELL_EXEC_SERVER CELL_OWN "/exec.socket"
#define CELL_SECRETS CELL_OWN "/secrets" /* the names of the variables that stand-ins withhold */
#define RUNNER "warrant-run"

#define AGENT_OWN CELL_OWN "/run" /* writable, and read by warrant afterwards */
#define AGENT_SOCKET AGENT_OWN "/socket"
enum { AGENT_PROXY_PORT = 31128 };

#define STAGING_ROOT_SYSTEM "/system" /* the top of every cell's root: usr, etc, dev and so on */
#define STAGING_ROOT_MOUNTS "/mounts"
#define STAGING_ROOT_LIVE "/live"
#define STAGING_ROOT_LAYERS "/layers" /* by lane and step of setup: a disk for what it writes */
#define STAGING_ROOT_SPLIT "/split"
#define STAGING_ROOT_STANDINS STAGING_ROOT_SPLIT "/workspace"
#define STAGING_ROOT_SPLIT_BIN STAGING_ROOT_SPLIT "/bin"
#define STAGING_ROOT_SHARED_BIN "/shared-bin"
#define STAGING_ROOT_PROC "/proc"
#define STAGING_ROOT_JOB "/job"   /* each split job mounts here what its two cells share */
#define STAGING_ROOT_CELL "/cell" /* each cell mounts its own disk here */
#define JOB_SHARED STAGING_ROOT_JOB "/shared"
#define JOB_EXEC_SERVER STAGING_ROOT_JOB "/exec.socket"

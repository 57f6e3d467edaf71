"""Measures talp's costs as ratios within one run, and prints them as Markdown tables.

Run it on a quiet machine with two cores or more."""

import accuracy
import audit
import cases
import common
import file_costs
import jobs_index
import mpi_costs
import openmp_costs
import overhead
import programs
import query_speed
import region_costs
import report_load
import scale
import soak
import trace_costs

SECTIONS = {
    "mpi": mpi_costs.mpi_section,
    "counted": mpi_costs.counted_section,
    "regions": region_costs.regions_section,
    "openmp": openmp_costs.openmp_section,
    "files": file_costs.files_section,
    "startup": programs.startup_section,
    "applications": programs.applications_section,
    "audit": audit.cpu_section,
    "cases": cases.section,
    "full": audit.full_section,
    "soak": soak.section,
    "accuracy": accuracy.section,
    "overhead": overhead.section,
    "scale": scale.section,
    "machine": scale.machine_section,
    "tables": scale.tables_section,
    "report": report_load.section,
    "query": query_speed.section,
    "jobs": jobs_index.section,
    "million": jobs_index.million_section,
    "trace": trace_costs.recording,
    "replay": trace_costs.replaying,
}

if __name__ == "__main__":
    common.main(SECTIONS, __doc__, on_request=["million"])  # it takes 10 GB of disk

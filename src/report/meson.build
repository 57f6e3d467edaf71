# talp-symbols has these too.
function_sources = files('code/functions.c', 'code/spans.c', 'support.c')
replay_support = files('progress.c', 'support.c')
subdir('trace')
if not has_report
  subdir_done()
endif

report_deps += [declare_dependency(link_args: libstdcxx), cc.find_library('m'), libc_parts]
subdir('hot')
subdir('html')
subdir('jobs')
subdir('query')

# Everything but main, so that unit tests and fuzzers can link it.
report_lib = static_library('report', function_sources, hot_sources, html_sources, trace_sources,
  jobs_sources, caliper_request_sources, caliper_plan_sources,
  'division.c', 'factors.c', 'progress.c', 'run.c', 'selection.c', 'spread.c',
  'command/caliper.c', 'command/command.c', 'command/formats.c', 'command/load.c',
  'command/options.c',
  'compare/cautions.c', 'compare/change.c', 'compare/comparison.c', 'compare/fault.c',
  'compare/history.c', 'compare/identity.c', 'compare/noise.c', 'compare/series.c',
  'compare/steps.c', 'compare/study.c',
  'view/badge.c', 'view/conclusions.c', 'view/extrap.c', 'view/show_history.c',
  'code/as_user.c', 'code/binaries.c', 'code/frames.c', 'code/package.c', 'code/place.c',
  'code/source.c', 'code/symbols.c', 'code/takers.c',
  'findings/caveats.c', 'findings/communication.c', 'findings/draft.c', 'findings/findings.c',
  'findings/account.c', 'findings/allocation.c', 'findings/file_io.c', 'findings/verdict.c',
  'findings/blame.c', 'findings/delays.c', 'findings/messages.c',
  'findings/waiting.c', 'findings/gpu.c', 'findings/replayed.c',
  'findings/imbalance.c', 'findings/losses.c', 'findings/openmp.c', 'findings/placement.c',
  'view/json_findings.c', 'view/show_findings.c', 'view/show_messages.c',
  'view/show_places.c',
  'time/part.c', 'time/phases.c', 'time/changes.c', 'findings/when.c', 'view/phases.c',
  'time/ranks.c', 'view/folded.c', 'view/json_hot.c', 'view/show_hot.c',
  'read/cell.c', 'read/csv.c', 'read/csv_header.c', 'read/csv_rows.c', 'read/finish.c',
  'read/gpu_file.c', 'read/input.c', 'read/json.c', 'read/json_cursor.c', 'read/json_pattern.c',
  'read/merge.c', 'read/records.c', 'read/split.c', 'read/text.c',
  'view/csv.c', 'view/json.c', 'view/markdown.c',
  'view/show_comparison.c', 'view/show_runs.c', 'view/show_study.c', 'view/words.c',
  include_directories: includes, link_with: [query_lib, output_lib, metrics_lib],
  dependencies: report_deps)

talp_report = executable('talp-report', 'command/main.c',
  include_directories: includes, link_with: report_lib, install: true)
install_man('talp-report.1')

jobs_sources = files(
  'usage.c', 'row.c', 'file.c', 'records.c', 'account.c', 'overlap.c',
  'cache.c', 'database.c', 'update.c', 'query.c', 'worse.c', 'audit.c',
  'brief.c', 'csv.c', 'json.c', 'show.c', 'words.c',
  'influx.c', 'prometheus.c', 'site_page.c', 'site_plots.c',
)

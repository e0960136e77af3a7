# History, cursors and logs are kept in JCAS_HOME/dagster, so they survive a restart and include the commands' runs.
instance_class:
  module: jcas_pipelines.deployment.instance
  class: HomeInstance

# Two runs at a time in each pool: fusion, training, nightly and radar. A long training never holds up a capture.
concurrency:
  runs:
    max_concurrent_runs: 10
  pools:
    granularity: run
    default_limit: 2

run_monitoring:
  enabled: true

telemetry:
  enabled: false

nux:
  enabled: false

load_from:
  - python_module:
      module_name: jcas_pipelines.definitions
      location_name: jcas
      working_directory: .

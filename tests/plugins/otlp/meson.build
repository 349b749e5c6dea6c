if not have_otlp
  subdir_done()
endif

# The example posts wherever the environment says, so only a test with a collector runs it.
# The support library shows GLib's locks to ThreadSanitizer.
otlp_example = executable('export', '../../../docs/examples/plugins/export.c', dependencies: [support_dep, mediator_peas_dep])

foreach name : ['config', 'export']
  test(
    'otlp-' + name,
    executable(
      'test-otlp-' + name,
      'test-@0@.c'.format(name),
      'collector.c',
      c_args: [
        '-DOTLP_PLUGIN_DIR="@0@"'.format(otlp_plugin_dir),
        '-DOTLP_EXAMPLE="@0@"'.format(otlp_example.full_path()),
      ],
      dependencies: [support_dep, otlp_config_dep, mediator_peas_dep, otlp_deps],
    ),
    depends: [otlp_plugin, otlp_example],
    env: test_env,
    protocol: 'tap',
    suite: 'otlp',
    timeout: 120,
  )
endforeach

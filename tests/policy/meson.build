policy_tests = {}
if mediator_peas_dep.found()
  policy_tests += {'plugin': [resilient_plugin]}
endif

foreach name, needs : policy_tests
  test(
    name,
    executable('test-' + name, 'test-@0@.c'.format(name), dependencies: [support_dep, policy_dep, mediator_peas_dep]),
    args: ['--tap'],
    depends: needs,
    env: test_env,
    protocol: 'tap',
    suite: 'policy',
    timeout: 120,
    workdir: meson.current_build_dir(),
  )
endforeach

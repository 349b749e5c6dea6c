if not mediator_peas_dep.found()
  subdir_done()
endif

greeters = {'greeter': [shared_module('greeter', 'greeter.c', dependencies: mediator_peas_dep)]}
if 'python' in plugin_languages
  greeters += {'py_greeter': [fs.copyfile('py_greeter.py'), python_test_depends]}
endif

example_host = executable('host', 'host.c', dependencies: mediator_peas_dep)
foreach name, parts : greeters
  test(
    name,
    example_host,
    args: [meson.current_build_dir(), name],
    depends: [parts, fs.copyfile(name + '.plugin')],
    env: plugin_test_env,
    suite: ['examples', 'plugins'],
  )
endforeach

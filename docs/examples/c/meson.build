foreach source : run_command('sh', '-c', 'ls *.c || true', check: true).stdout().split()
  test(
    fs.stem(source),
    executable(fs.stem(source), source, dependencies: behaviors_dep),
    env: test_env,
    suite: 'examples',
  )
endforeach

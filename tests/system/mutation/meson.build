test('breaks', find_program('python3'), args: ['-B', files('test_breaks.py')], suite: 'mutation')

// SPDX-License-Identifier: LGPL-2.1-or-later

import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';

const globals = names => Object.fromEntries(names.map(name => [name, 'readonly']));

// The layout is GJS's own, which GNOME Shell shares.
export default [
    {ignores: ['_build*/']},
    js.configs.recommended,
    stylistic.configs.customize({indent: 4, semi: true, braceStyle: '1tbs', blockSpacing: false, jsx: false}),
    {
        languageOptions: {
            ecmaVersion: 2022,
            globals: globals([
                'TextDecoder', 'TextEncoder', 'clearTimeout', 'console', 'log', 'logError', 'print', 'printerr',
                'setTimeout',
            ]),
        },
        rules: {
            '@stylistic/arrow-parens': ['error', 'as-needed'],
            '@stylistic/generator-star-spacing': ['error', 'after'],
            '@stylistic/indent': ['error', 4, {SwitchCase: 0}],
            '@stylistic/max-len': ['error', 120],
            '@stylistic/object-curly-spacing': ['error', 'never'],
            '@stylistic/operator-linebreak': ['error', 'after', {overrides: {'?': 'before', ':': 'before'}}],
            'curly': ['error', 'multi-or-nest', 'consistent'],
            'eqeqeq': 'error',
            'no-shadow': 'error',
            'no-unused-vars': ['error', {argsIgnorePattern: '^_', ignoreRestSiblings: true}],
            'no-var': 'error',
            'prefer-const': 'error',
        },
    },
    {files: ['**/*.mjs'], languageOptions: {globals: globals(['AbortController', 'process'])}},
];

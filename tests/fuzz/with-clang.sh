#!/bin/sh
# Runs a command of the build with clang in place of its compiler.
shift
exec clang++-22 "$@"

#!/bin/sh
# Stands in for `node` where a project's script sets NODE_OPTIONS anew, which would drop the preload.
case "$NODE_OPTIONS" in
  *"$BEHAVIORDIFF_PRELOAD"*) ;;
  *) export NODE_OPTIONS="$BEHAVIORDIFF_PRELOAD $NODE_OPTIONS" ;;
esac
exec "$(dirname "$0")/real-node" "$@"

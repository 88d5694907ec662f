"""From raw folders to manifests, masks and face clips."""

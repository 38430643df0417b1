# The nightly backups.
apiVersion: v1
kind:    ConfigMap   # untouched
metadata: {name: 'settings'}
---
apiVersion: example.com/v2
kind: Backup
metadata:
  name: nightly
  annotations:
    kept.crdferry.io/v1.legacyFlags.e7556b9f93d48d54: '{"format":1,"group":"example.com","kind":"Backup","from":"v1","to":"v2","values":[{"in":["spec"],"path":["legacyFlags"],"value":["--one-file-system"]}]}'
spec:
  runner:
    # Pinned, as the next release is slower.
    image: "restic:0.17"  # keep in step with staging

  timeoutSeconds: 90 # enough so far
  targets:
    # The database goes first.
    - path: /var/db
    - path: /home # large
  schedule:
    minute: "0"
    hour: "3"
  hooks:
    # Flushes the cache.
    before:
      command: |
        # not a comment
        sync
  # from the old host
  retentionDays: 30
---
apiVersion: v1
kind: List
items:
- {apiVersion: example.com/v2, kind: Backup, metadata: {name: small}, spec: {strategy: Full, runner: {image: tar}}} # one line
- apiVersion: example.com/v2
  kind:   Backup
  metadata: {name: done}

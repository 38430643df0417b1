# The nightly backups.
apiVersion: v1
kind:    ConfigMap   # untouched
metadata: {name: 'settings'}
---
apiVersion: example.com/v1
kind: Backup
metadata:
  name: nightly
spec:
  # Pinned, as the next release is slower.
  image: "restic:0.17"  # keep in step with staging

  timeout: 90s  # enough so far
  targets:
    # The database goes first.
    - dir: /var/db
    - dir: /home # large
  schedule: "0 3 * * *"
  hooks:
    # Flushes the cache.
    - name: before
      command: |
        # not a comment
        sync
  legacyFlags: [--one-file-system] # from the old host
  retentionDays: 30
---
apiVersion: v1
kind: List
items:
- {apiVersion: example.com/v1, kind: Backup, metadata: {name: small}, spec: {mode: full, image: tar}} # one line
- apiVersion: example.com/v2
  kind:   Backup
  metadata: {name: done}

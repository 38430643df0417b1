apiVersion: example.com/v1
kind: Backup
metadata:
  name: nightly
spec:
  image: backup:1.4
  legacyFlags:
  - --one-file-system
  mode: incr
  retentionDays: 7
  schedule: 0 3 * * *
  targets:
  - dir: /var/lib/data
  timeout: 90s

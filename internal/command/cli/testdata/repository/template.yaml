{{- if .Values.on }}
apiVersion: example.com/v1
kind: Backup
{{- end }}

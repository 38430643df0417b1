{{- if and .Values.installCRDs (not (include "ferry.rules" .)) }}
{{ .Files.Get "files/crds.yaml" }}
{{- end }}

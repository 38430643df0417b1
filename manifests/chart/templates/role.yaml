{{- $name := include "ferry.name" . }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "ferry.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "ferry.metadata" . | nindent 2 }}
rules:
# The leader's Lease, and those of strict protection, which are named after uids.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
{{- if eq .Values.certificates.source "self-managed" }}
- {apiGroups: [""], resources: [secrets], resourceNames: [{{ $name }}-certs], verbs: [get, create, patch, update]}
{{- else if eq .Values.certificates.source "cert-manager" }}
- {apiGroups: [""], resources: [secrets], resourceNames: [{{ $name }}-tls], verbs: [get]}
- apiGroups: [cert-manager.io]
  resources: [issuers, certificates]
  resourceNames: [{{ $name }}-tls, {{ $name }}-tls-ca, {{ $name }}-tls-root]
  verbs: [create, patch]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "ferry.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects:
- {kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote .Release.Namespace }}}

{{- $rules := include "ferry.rules" . }}
{{- $certificates := .Values.certificates }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "ferry.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "ferry.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "ferry.selector" . | nindent 8 }}
        {{- range $name, $value := .Values.podLabels }}
        {{ quote $name }}: {{ quote $value }}
        {{- end }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "ferry.pod" . | nindent 6 }}
      priorityClassName: {{ quote .Values.priorityClassName }}
      # The delay of 5 s, and then the 35 s that a request may take.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- include "ferry.selector" $ | nindent 12 }}
      {{- end }}
      containers:
      - {{- include "ferry.container" . | nindent 8 }}
        args:
        - serve
        {{- include "ferry.identity" . | nindent 8 }}
        - --listen=:9443
        - --ops-listen=:9080
        - --register={{ .Values.register }}
        - --certificates={{ $certificates.source }}
        - --cert-overlap={{ $certificates.overlap }}
        {{- with $certificates.issuer }}
        - {{ printf "--issuer=%s" . | quote }}
        {{- end }}
        {{- if eq $certificates.source "files" }}
        - --cert-dir=/etc/ferry/certs
        {{- end }}
        {{- if $certificates.clientCAConfigMap }}
        - --client-ca=/etc/ferry/client/ca.crt
        {{- end }}
        {{- if $rules }}
        - --filename=/etc/ferry/rules
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: ops, containerPort: 9080}
        startupProbe:
          httpGet: {path: /healthz, port: ops}
          periodSeconds: 1
          failureThreshold: 120
        livenessProbe:
          httpGet: {path: /healthz, port: ops}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: ops}
          periodSeconds: 2
          timeoutSeconds: 2
        volumeMounts:
        {{- if $rules }}
        - {name: rules, mountPath: /etc/ferry/rules, readOnly: true}
        {{- end }}
        {{- if eq $certificates.source "files" }}
        - {name: certs, mountPath: /etc/ferry/certs, readOnly: true}
        {{- end }}
        {{- if $certificates.clientCAConfigMap }}
        - {name: client, mountPath: /etc/ferry/client, readOnly: true}
        {{- end }}
      volumes:
      {{- if $rules }}
      - {name: rules, configMap: {name: {{ quote $rules }}}}
      {{- end }}
      {{- if eq $certificates.source "files" }}
      - {name: certs, secret: {secretName: {{ tpl $certificates.secret . | quote }}, defaultMode: 288}} # 0440
      {{- end }}
      {{- with $certificates.clientCAConfigMap }}
      - {name: client, configMap: {name: {{ quote . }}}}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "ferry.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "ferry.selector" . | nindent 6 }}

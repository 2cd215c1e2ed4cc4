apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: app, image: "app:{{ .Values.edition }}"}]
---
apiVersion: stored.test/v1
kind: Widget
metadata:
  name: one
  labels: {edition: "{{ .Values.edition }}"}
---
apiVersion: stored.test/v1
kind: Gadget
metadata: {name: one}
{{- /* Enough objects in two stages for a barrier between them. */}}
{{- range until 16 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ . }}}}
{{- end }}
{{- range until 15 }}
---
{apiVersion: v1, kind: Secret, metadata: {name: s{{ . }}}}
{{- end }}

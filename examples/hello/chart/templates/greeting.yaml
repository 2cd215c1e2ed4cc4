apiVersion: hello.example.com/v1
kind: Greeting
metadata:
  name: {{ .Release.Name }}
spec:
  message: {{ .Values.message | quote }}

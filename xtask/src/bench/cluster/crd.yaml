apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgetNUMBERs.bench.keelson.test
spec:
  group: bench.keelson.test
  names: {kind: WidgetNUMBER, plural: widgetNUMBERs}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:

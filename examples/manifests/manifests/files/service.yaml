{% from 'manifests/map.jinja' import manifests with context -%}
apiVersion: v1
kind: Service
metadata:
  name: {{ app_name }}
  namespace: {{ manifests.namespace }}
spec:
  selector:
    app: {{ app_name }}
  ports:
    - port: {{ app.port }}

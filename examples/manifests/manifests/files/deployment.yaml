{% from 'manifests/map.jinja' import manifests with context -%}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ app_name }}
  namespace: {{ manifests.namespace }}
spec:
  replicas: {{ app.get('replicas', 1) }}
  selector:
    matchLabels:
      app: {{ app_name }}
  template:
    metadata:
      labels:
        app: {{ app_name }}
    spec:
      containers:
        - name: {{ app_name }}
          image: {{ app.image }}
          ports:
            - containerPort: {{ app.port }}
          {%- if app.env is defined %}
          env:
            {%- for key, text in app.env.items() %}
            - name: {{ key }}
              value: {{ text | string | json }}
            {%- endfor %}
          {%- endif %}

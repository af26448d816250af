{% from 'manifests/map.jinja' import manifests with context %}

manifests-folder:
  file.directory:
    - name: {{ manifests.folder | json }}

{% for name, app in manifests.apps.items() %}
{% for kind in ['deployment', 'service'] %}
{{ name }}-{{ kind }}:
  file.managed:
    - name: {{ '%s/%s-%s.yaml' | format(manifests.folder, name, kind) | json }}
    - source: salt://manifests/files/{{ kind }}.yaml
    - template: jinja
    - context:
        app_name: {{ name | json }}
        app: {{ app | json }}
    - require:
      - file: manifests-folder
{% endfor %}
{% endfor %}

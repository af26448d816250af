folder:
  file.directory:
    - name: {{ pillar.folder }}

greeting:
  greeting.present:
    - name: {{ pillar.folder }}/greeting.txt
    - whom: {{ pillar.whom }}
    - require:
      - file: folder

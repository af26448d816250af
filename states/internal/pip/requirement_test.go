package pip

import "testing"

func TestVersionOrder(t *testing.T) {
	versions := []string{"1.0.dev1", "1.0a1.dev1", "1.0a1", "1.0b2", "1.0rc1", "1.0", "1.0.post1.dev1", "1.0-1", "1.0.1", "1.10", "1!0.1"}
	for i := 1; i < len(versions); i++ {
		if parseVersion(versions[i-1]).compare(parseVersion(versions[i])) != -1 {
			t.Errorf("%s is not before %s", versions[i-1], versions[i])
		}
	}
}

func TestRequirements(t *testing.T) {
	for text, want := range map[string]bool{
		"My_Toy": true, "my.toy[extra] >= 1.4, < 2": true, "my-toy==1.4.2.0": true, "my-toy==1.4.*": true, "my-toy!=1.*": false,
		"my-toy~=1.3": true, "my-toy~=1.3.0": false, "my-toy>1.4.2": false, "git+https://example.net/x#egg=my_toy": true,
		"/wheels/my_toy-1.5-py3-none-any.whl": false,
	} {
		r, err := parseRequirement(text)
		if err != nil || canonical(r.name) != "my-toy" || r.accepts("1.4.2") != want {
			t.Errorf("%q gave %+v, %v", text, r, err)
		}
	}
	if _, err := parseRequirement("toy=1"); err == nil {
		t.Error("a single = was accepted")
	}
}

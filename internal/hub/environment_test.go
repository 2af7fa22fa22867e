package hub

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichTokenIsUsed(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "token"), []byte("saved\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	const clean = "HF_HOME=~/. HF_ENDPOINT= HF_TOKEN= HUGGING_FACE_HUB_TOKEN= HF_TOKEN_PATH= HF_HUB_DISABLE_IMPLICIT_TOKEN= "
	for settings, want := range map[string]string{
		"":                                     "saved",
		"HF_HOME=~/none":                       "",
		"HF_HOME=~/none HF_TOKEN_PATH=~/token": "saved",
		"HF_TOKEN=given":                       "given",
		"HF_HUB_DISABLE_IMPLICIT_TOKEN=1":      "",
		"HF_HUB_DISABLE_IMPLICIT_TOKEN=1 HF_TOKEN=given": "given",
	} {
		for setting := range strings.FieldsSeq(clean + settings) {
			name, value, _ := strings.Cut(setting, "=")
			t.Setenv(name, value)
		}
		if got := token(); got != want {
			t.Errorf("%q gives %q, want %q", settings, got, want)
		}
	}
}

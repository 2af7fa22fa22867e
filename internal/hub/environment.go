package hub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The variables and their order are those of Hugging Face's own client, older names included.

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(value))
}

// locate returns path or, if that is empty, the place of name in Hugging Face's home folder.
func locate(path, name string) (string, error) {
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	path = cmp.Or(path, filepath.Join(home, name))
	rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/")
	if !ok {
		return path, nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set HF_HOME", err)
	}
	return filepath.Join(user, rest), nil
}

func cacheDir() (string, error) {
	return locate(cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE")), "hub")
}

// token returns the environment's token, else the one that "hf auth login" saved, else "". That one is not meant for a mirror.
func token() string {
	given := strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN")))
	if given != "" || os.Getenv("HF_ENDPOINT") != "" || isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		return given
	}
	path, _ := locate(os.Getenv("HF_TOKEN_PATH"), "token")
	saved, _ := os.ReadFile(path) // public models need none
	return strings.TrimSpace(string(saved))
}

// offlineBy names the setting that forbids connections, if any does.
func offlineBy(opts Options) string {
	if opts.Offline {
		return "--offline"
	}
	name := "HF_HUB_OFFLINE"
	if os.Getenv(name) == "" {
		name = "TRANSFORMERS_OFFLINE"
	}
	if isTrue(os.Getenv(name)) {
		return name
	}
	return ""
}

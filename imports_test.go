package threatlinker_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers is the table of docs/architecture.md, from the top. It names folders under internal, and "." for the root.
var layers = []string{
	"cli",
	"web mcp",
	"train eval",
	"feed output",
	"lookup feedback",
	"input report",
	".",
	"method threat",
	"finetune distil",
	"model store userdata transformer",
	"dense linear nn hub",
	"text",
	"kernel catalog cvss prompt ordered dbfile download atomicfile zipcheck progress plain",
}

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// folderOf returns the name by which layers knows a package, or "" for another module's.
func folderOf(path string) string {
	if path == "threatlinker" {
		return "."
	}
	rest, ours := strings.CutPrefix(path, "threatlinker/internal/")
	if !ours {
		return ""
	}
	folder, _, _ := strings.Cut(rest, "/")
	return folder
}

func layerOf(folder string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), folder) })
}

func TestImportsRunDown(t *testing.T) {
	for _, line := range goList(t, "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./cmd/threatlinker") {
		paths := strings.Fields(line)
		from := folderOf(paths[0])
		if from == "" {
			continue
		}
		if layerOf(from) < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, path := range paths[1:] {
			if to := folderOf(path); to != "" && layerOf(to) < layerOf(from) {
				t.Errorf("%s imports %s, which is above it", paths[0], path)
			}
		}
	}
}

// Go links only what is imported, so this is what a program that uses the library is spared.
func TestLibraryLeavesOutServerAndCommandLine(t *testing.T) {
	for _, path := range goList(t, "-deps", ".") {
		for _, heavy := range []string{"cobra", "danielgtaylor/huma", "riverqueue", "prometheus", "modelcontextprotocol", "excelize", "gonum.org/v1/plot", "html/template", "testing"} {
			if strings.Contains(path, heavy) {
				t.Errorf("the library imports %s", path)
			}
		}
	}
}

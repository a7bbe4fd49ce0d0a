// Package host describes the machine that fixup runs on.
package host

import (
	"bufio"
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"

	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Host is a machine, as far as it decides which bugs show.
type Host struct {
	Name string        `json:"name"`
	Arch registry.Arch `json:"arch"`
	CPU  string        `json:"cpu"`
	OS   string        `json:"os"`
	// Features are the CPU's, as /proc/cpuinfo names them.
	Features []string `json:"-"`
}

// Current describes this machine. What cannot be read stays empty.
func Current() Host {
	cpu, release := firstBlock("/proc/cpuinfo", ":"), firstBlock("/etc/os-release", "=")
	name, _ := os.Hostname()
	model := cmp.Or(cpu["model name"], cpu["cpu"])
	if part := cpu["CPU part"]; part != "" {
		model = "implementer " + cpu["CPU implementer"] + " part " + part
	} else if family := cpu["cpu family"]; family != "" {
		model += " (family " + family + ", model " + cpu["model"] + ")"
	}
	return Host{
		Name:     cmp.Or(os.Getenv("SLURMD_NODENAME"), name), // Slurm's name is the one in its messages
		Arch:     registry.ArchOf(runtime.GOARCH),
		CPU:      model,
		OS:       strings.Trim(release["PRETTY_NAME"], `"`),
		Features: strings.Fields(cpu["flags"] + cpu["Features"]),
	}
}

// Kind is the same for two hosts only if a probe behaves alike on both.
func (h Host) Kind() string {
	return strings.Join(append([]string{string(h.Arch), h.CPU, h.OS}, h.Features...), " ")
}

// Lacks returns those of the features that the CPU does not have.
func (h Host) Lacks(features []string) []string {
	has := func(feature string) bool { return slices.Contains(h.Features, feature) }
	return lists.Without(features, has)
}

// firstBlock stops at the first blank line, because the kernel takes long to describe hundreds of cores.
func firstBlock(path, separator string) map[string]string {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	values := map[string]string{}
	for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
		key, value, _ := strings.Cut(lines.Text(), separator)
		values[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return values
}

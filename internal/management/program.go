package management

import (
	"debug/elf"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/capdock/capdock/pkg/container"
)

const (
	programPath      = "/capdock/capdock"
	libraryDirectory = "/capdock/lib"
	// linuxCompanion is the Linux build that a macOS archive has beside its own.
	linuxCompanion = "capdock-linux"
)

// program is a Linux build of capdock with all that it needs to run in an empty container.
type program struct {
	buildID string
	command []string
	// sources maps paths in the container to paths here.
	sources map[string]string
}

var elfMachines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

func linuxProgram(architecture string) (*program, error) {
	path, err := os.Executable()
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, err
	}
	if runtime.GOOS != "linux" {
		path = filepath.Join(filepath.Dir(path), linuxCompanion)
	}
	binary, err := elf.Open(path)
	if err != nil {
		return nil, fmt.Errorf(`the manager needs a Linux build of capdock at %s; take it from the release archive, or run "GOOS=linux go build -o %s ./cmd/capdock": %w`, path, path, err)
	}
	defer binary.Close()
	if binary.Machine != elfMachines[architecture] {
		return nil, fmt.Errorf("%s is not built for the engine's architecture; install capdock for %s", path, architecture)
	}

	p := &program{command: []string{programPath}, sources: map[string]string{programPath: path}}
	id, err := section(binary, ".note.go.buildid")
	if err != nil {
		return nil, err
	}
	p.buildID = hex.EncodeToString(id)
	if binary.Section(".interp") == nil {
		return p, nil
	}
	return p, p.addLibraries(binary)
}

var mappedLibrary = regexp.MustCompile(`(?m) (/\S*\.so[.\d]*)$`)

// addLibraries is for a binary that "go install" linked dynamically. It takes along this
// process's own loader and libraries, and has that loader start the program.
func (p *program) addLibraries(binary *elf.File) error {
	loader, err := section(binary, ".interp")
	if err != nil {
		return err
	}
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return err
	}
	for _, match := range mappedLibrary.FindAllStringSubmatch(string(mappings), -1) {
		library, err := elf.Open(match[1])
		if err != nil {
			return err
		}
		// The loader looks for this name, which is often that of a link to the file.
		names, _ := library.DynString(elf.DT_SONAME)
		_ = library.Close()
		p.sources[libraryDirectory+"/"+append(names, filepath.Base(match[1]))[0]] = match[1]
	}
	const loaderPath = libraryDirectory + "/loader"
	p.sources[loaderPath] = strings.TrimRight(string(loader), "\x00")
	p.command = []string{loaderPath, "--library-path", libraryDirectory, programPath}
	return nil
}

func section(binary *elf.File, name string) ([]byte, error) {
	found := binary.Section(name)
	if found == nil {
		return nil, fmt.Errorf("this build of capdock has no %s section", name)
	}
	return io.ReadAll(found.Open())
}

func (p *program) read() ([]container.File, error) {
	var files []container.File
	for target, source := range p.sources {
		content, err := os.ReadFile(source)
		if err != nil {
			return nil, err
		}
		files = append(files, container.File{Path: target, Mode: 0o755, Content: content})
	}
	return files, nil
}

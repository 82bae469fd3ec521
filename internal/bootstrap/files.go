package bootstrap

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
)

// maxFileBytes bounds all files together once decoded.
const maxFileBytes = 64 << 20

type file struct {
	Path        string `yaml:"path"`
	Content     string `yaml:"content"`
	Encoding    string `yaml:"encoding"`
	Owner       string `yaml:"owner"`
	Permissions string `yaml:"permissions"`
	Append      bool   `yaml:"append"`
}

var octalMode = regexp.MustCompile(`^(?:0o)?([0-7]{1,5})$`)

func (p *Program) addFiles(files []file, instance Instance) error {
	budget := maxFileBytes
	for i, f := range files {
		step, err := p.fileStep(f, instance, budget)
		if err != nil {
			return fmt.Errorf("write_files[%d] (%s): %w", i, f.Path, err)
		}
		budget -= len(step.Input)
		p.Steps = append(p.Steps, step)
	}
	return nil
}

func (p *Program) fileStep(f file, instance Instance, budget int) (Step, error) {
	if f.Path == "" {
		return Step{}, errors.New("it needs a path")
	}
	mode := octalMode.FindStringSubmatch(cmp.Or(f.Permissions, "0644"))
	if mode == nil {
		return Step{}, fmt.Errorf("permissions %q are not octal, such as 0644", f.Permissions)
	}
	content, err := decode(f.Content, f.Encoding, budget)
	if err != nil {
		return Step{}, err
	}
	if isKubeadmConfig(f.Path) && !f.Append {
		if content, err = p.adaptKubeadmConfig(content, instance); err != nil {
			return Step{}, err
		}
	} else {
		// Any file may have come from a Secret.
		p.keepSecret(string(content))
	}

	target, redirect := f.target(), ">"
	if f.Append {
		redirect = ">>"
	}
	return Step{Name: "write_files " + target, File: target, Input: content, Command: strictScript(
		shellWords("mkdir", "-p", path.Dir(target)),
		"(umask 077 && cat "+redirect+shellWords(target)+")",
		shellWords("chmod", mode[1], target),
	)}, nil
}

func (f file) target() string { return path.Join("/", f.Path) }

// addOwners comes after the users are made, so that a file can belong to one of them.
func (p *Program) addOwners(files []file) {
	for _, f := range files {
		if f.Owner != "" && f.Owner != "root" && f.Owner != "root:root" {
			p.Steps = append(p.Steps, Step{Name: "write_files owner of " + f.target(), File: f.target(), Command: shellWords("chown", "--", f.Owner, f.target())})
		}
	}
}

// Files returns the steps that make each file, by its path.
func (p *Program) Files() map[string][]Step {
	files := map[string][]Step{}
	for _, step := range p.Steps {
		if step.File != "" {
			files[step.File] = append(files[step.File], step)
		}
	}
	return files
}

func decode(content, encoding string, limit int) ([]byte, error) {
	var reader io.Reader = strings.NewReader(content)
	var err error
	switch strings.ToLower(encoding) {
	case "", "text/plain":
	case "b64", "base64":
		reader = base64.NewDecoder(base64.StdEncoding, reader)
	case "gz", "gzip":
		reader, err = gzip.NewReader(reader)
	case "gz+b64", "gz+base64", "gzip+b64", "gzip+base64":
		reader, err = gzip.NewReader(base64.NewDecoder(base64.StdEncoding, reader))
	default:
		return nil, fmt.Errorf("encoding %q is unknown; use base64, gzip or gzip+base64", encoding)
	}
	var decoded bytes.Buffer
	if err == nil {
		_, err = decoded.ReadFrom(io.LimitReader(reader, int64(limit)+1))
	}
	if err != nil {
		return nil, fmt.Errorf("its content is not valid %s: %w", encoding, err)
	}
	if decoded.Len() > limit {
		return nil, fmt.Errorf("the files come to more than %d MiB; use extraMounts for large ones", maxFileBytes>>20)
	}
	return decoded.Bytes(), nil
}

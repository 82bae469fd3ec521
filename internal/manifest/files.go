package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReadAll reads files, the YAML and JSON files below folders, and standard input for "-".
func ReadAll(paths []string, stdin io.Reader, variables Variables) (all []Document, err error) {
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			documents, err := readFile(file, stdin, variables)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			all = append(all, documents...)
		}
	}
	return all, nil
}

func filesAt(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() || root == "-" {
		return []string{root}, nil
	}
	// With the separator, a link to a folder is followed.
	top := root + string(filepath.Separator)
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == top:
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Chart.yaml"}, entry.Name()):
			return fmt.Errorf(`%s must be rendered first; pipe the output of "kustomize build" or "helm template" to "-f -"`, filepath.Dir(path))
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			files = append(files, path)
		}
		return err
	})
	return files, err
}

func readFile(name string, source io.Reader, variables Variables) ([]Document, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer file.Close()
		source = file
	}
	documents, err := Read(source, variables)
	for i := range documents {
		documents[i].File = name
	}
	return documents, err
}

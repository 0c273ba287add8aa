package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// parseAll returns the repository's Go files, by their paths.
func parseAll(t *testing.T, positions *token.FileSet) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".go"):
			files[path], err = parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestNoTypeHasTooManyMethods(t *testing.T) {
	const most = 35
	methods := map[string][]string{}
	for path, file := range parseAll(t, token.NewFileSet()) {
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv != nil && !strings.HasSuffix(path, "_test.go") {
				receiver, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"), "[")
				name := filepath.Dir(path) + "." + receiver
				methods[name] = append(methods[name], f.Name.Name)
			}
		}
	}
	for name, declared := range methods {
		if n := len(set(declared)); n > most { // files for different systems declare the same names
			t.Errorf("%s has %d methods, and may have %d: split it by job", name, n, most)
		}
	}
}

// The header of an if or a switch may declare names, as in `if err := f(); err != nil`.
// Any other statement there has an effect that outlasts it and is easy to miss.
func TestNoAssignmentIsHiddenInACondition(t *testing.T) {
	positions := token.NewFileSet()
	for _, file := range parseAll(t, positions) {
		for node := range ast.Preorder(file) {
			if statement := headerStatement(node); statement != nil && !declares(statement) {
				t.Errorf("%s: put this statement on a line of its own", positions.Position(statement.Pos()))
			}
		}
	}
}

// headerStatement returns the statement before the condition of an if or a switch, or nil.
func headerStatement(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

func declares(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

// Prints the definitions of the Go files named on stdin, as go/ast sees them.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"strings"
)

var positions = token.NewFileSet()

func line(node ast.Node) int {
	return positions.PositionFor(node.Pos(), false).Line
}

func describe(scope string, own *ast.Ident, top ast.Node) map[string]any {
	var form strings.Builder
	words := [][]any{}
	ast.Inspect(top, func(node ast.Node) bool {
		fmt.Fprintf(&form, "%T ", node)
		switch node := node.(type) {
		case *ast.Ident:
			if node != own {
				form.WriteString(node.Name)
				words = append(words, []any{node.Name, line(node)})
			}
		case *ast.BasicLit:
			form.WriteString(node.Value)
		case *ast.BinaryExpr:
			fmt.Fprint(&form, node.Op)
		case *ast.UnaryExpr:
			fmt.Fprint(&form, node.Op)
		case *ast.AssignStmt:
			fmt.Fprint(&form, node.Tok)
		case *ast.IncDecStmt:
			fmt.Fprint(&form, node.Tok)
		case *ast.BranchStmt:
			fmt.Fprint(&form, node.Tok)
		}
		return true
	})
	name := scope + own.Name
	return map[string]any{"name": name, "line": line(own), "form": form.String(), "words": words}
}

func definitions(file *ast.File) []any {
	found := []any{}
	for _, declaration := range file.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			scope := ""
			if declaration.Recv != nil {
				scope = types.ExprString(declaration.Recv.List[0].Type) + "."
			}
			found = append(found, describe(scope, declaration.Name, declaration))
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					found = append(found, describe("", spec.Name, spec))
				case *ast.ValueSpec:
					found = append(found, describe("", spec.Names[0], spec))
				}
			}
		}
	}
	return found
}

func main() {
	found := map[string]any{}
	for names := bufio.NewScanner(os.Stdin); names.Scan(); {
		file, err := parser.ParseFile(positions, names.Text(), nil, parser.SkipObjectResolution)
		if err != nil {
			panic(err)
		}
		found[names.Text()] = definitions(file)
	}
	json.NewEncoder(os.Stdout).Encode(found)
}

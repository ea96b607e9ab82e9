// Prints the definitions of the TypeScript files named on stdin, as their compiler sees them.
const fs = require("fs");
const ts = require("typescript");

function shape(node, own, source, words) {
  if (node === own) return "NAME";
  if (ts.isParenthesizedExpression(node)) return shape(node.expression, own, source, words);
  if (ts.isParenthesizedTypeNode(node)) return shape(node.type, own, source, words);
  if (ts.isIdentifier(node)) words.push([node.text, lineOf(node.getStart(source), source)]);
  const children = [];
  ts.forEachChild(node, (child) => void children.push(shape(child, own, source, words)));
  const flags = node.flags & ts.NodeFlags.BlockScoped;
  return [node.kind, node.text, node.operator, flags, children];
}

function lineOf(position, source) {
  return source.getLineAndCharacterOfPosition(position).line + 1;
}

function* definitions(parent, scope, source) {
  for (const node of parent.statements ?? parent.members ?? []) {
    const own = ts.isVariableStatement(node) ? node.declarationList.declarations[0].name : node.name;
    if (!own?.text) continue;
    const name = scope + own.text;
    if (ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node)) {
      yield* definitions(node, `${name}.`, source);
    } else if (ts.isModuleDeclaration(node)) {
      yield* definitions(node.body ?? {}, `${name}.`, source);
    } else {
      const words = [];
      const form = JSON.stringify(shape(node, own, source, words));
      yield { name, line: lineOf(own.getStart(source), source), form, words };
    }
  }
}

const found = {};
for (const file of fs.readFileSync(0, "utf8").split("\n")) {
  const source = ts.createSourceFile(file, fs.readFileSync(file, "utf8"), ts.ScriptTarget.Latest);
  found[file] = [...definitions(source, "", source)];
}
console.log(JSON.stringify(found));

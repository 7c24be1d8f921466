// Reads {language: [text, ...]} as JSON, and prints each text as [piece, scope] pairs.
const fs = require("fs");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");
const { grammars } = require("../package.json").contributes;

async function main() {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async (scope) => require(`../${grammars.find((each) => each.scopeName === scope).path}`),
  });
  const texts = JSON.parse(fs.readFileSync(0, "utf8"));
  for (const { language, scopeName } of grammars) {
    const grammar = await registry.loadGrammar(scopeName);
    texts[language] = texts[language].map((text) => {
      let stack = textmate.INITIAL;
      return text.split("\n").flatMap((line) => {
        const { tokens, ruleStack } = grammar.tokenizeLine(line, stack);
        stack = ruleStack;
        return tokens.map((each) => [line.slice(each.startIndex, each.endIndex), each.scopes.at(-1)]);
      });
    });
  }
  console.log(JSON.stringify(texts));
}

main();

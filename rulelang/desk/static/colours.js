/** Colours for the rules language. The words that are keywords come from its grammar. */

import { HighlightStyle, StreamLanguage, syntaxHighlighting, tags } from "./vendor/editor.js";

const STYLE = HighlightStyle.define([
  { tag: tags.keyword, color: "#7c2a20", fontWeight: "bold" },
  { tag: tags.string, color: "#23613a" },
  { tag: tags.number, color: "#0b57b0" },
  { tag: tags.typeName, color: "#6b3fa0" },
  { tag: tags.comment, color: "#5f6670", fontStyle: "italic" },
  { tag: tags.punctuation, color: "#5f6670" },
]);

/** @param {{ reserved: string[], others: string[] }} keywords */
export function colours({ reserved, others }) {
  const language = StreamLanguage.define({
    languageData: { commentTokens: { line: "#" } },
    startState: () => ({ isInText: false }),
    token(stream, state) {
      if (state.isInText || stream.match('"""')) {
        state.isInText = !stream.match(/.*?"""(?!")/);
        if (state.isInText) stream.skipToEnd();
        return "string";
      }
      const before = stream.string.slice(0, stream.pos);
      const isInGrid = stream.string.trimStart().startsWith("|");
      if (stream.match("|")) return "punctuation";
      if (!isInGrid && stream.match(/#.*/)) return "comment";
      if (!isInGrid && stream.match(/"(?:[^"\\]|\\.)*"?/)) return "string";
      if (stream.match(/\d{4}-\d\d-\d\d|\d*d\d+\b|\d+(?:[.:]\d+)?/)) return "number";
      if (!stream.match(/[\p{L}_][\p{L}\p{N}_]*/u)) {
        stream.next();
        return null;
      }
      // Any word but a reserved one may also be a name, so it is a keyword only where one reads as such.
      const word = stream.current();
      const standsAlone =
        /^\s*$|\s$/.test(before) && Boolean(stream.match(/\s+[^\s=+*/<>!-]|\s+-\d|:?$/, false));
      if (isInGrid) return null;
      if (reserved.includes(word) || (others.includes(word) && standsAlone)) return "keyword";
      return /^\p{Lu}/u.test(word) ? "typeName" : null;
    },
  });
  return [language, syntaxHighlighting(STYLE)];
}

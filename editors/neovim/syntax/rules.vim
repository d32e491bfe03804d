" Neovim does not read TextMate grammars. This gives the main colours of ../../vscode/source.rules.json.
if exists("b:current_syntax")
  finish
endif

syntax keyword rulesKeyword if elif else for while in and or not match repeat return offer delete
syntax keyword rulesKeyword require expect answer
syntax keyword rulesConstant true false none
syntax match rulesKeyword /\v^\s*((replace|extend|set|remove)\s+)?\l+\ze\s+[[:alnum:]"]/
syntax match rulesKeyword /\v<(roll|new|shift|where|is|done|this|each|overrides|during|was|winner)\ze\s+[[:alnum:]"]/
syntax match rulesType /\v<\u\w*/
syntax match rulesNumber /\v<\d*d?\d+([.:]\d+)*>/
syntax match rulesComment /#.*/
syntax match rulesRow /^\s*|.*/ contains=rulesBar,rulesNumber
syntax match rulesBar /|/ contained
syntax match rulesInsert /{[^{}"]*}/ contained
syntax region rulesText start=/"/ skip=/\\./ end=/"\|$/ contains=rulesInsert
syntax region rulesText start=/"""/ end=/""""\@!/ contains=rulesInsert,@Spell
syntax sync fromstart

highlight default link rulesKeyword Statement
highlight default link rulesConstant Constant
highlight default link rulesType Type
highlight default link rulesNumber Number
highlight default link rulesComment Comment
highlight default link rulesBar Delimiter
highlight default link rulesInsert Special
highlight default link rulesText String

let b:current_syntax = "rules"

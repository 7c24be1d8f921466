-- Edits the open file as a user would, and prints what the server says as JSON.
local function ask(method, line, character)
  local params = {
    textDocument = vim.lsp.util.make_text_document_params(),
    position = { line = line, character = character },
  }
  local _, answer = next(vim.lsp.buf_request_sync(0, method, params, 60000))
  return answer.result
end

local typed = vim.env.TYPED
local line = tonumber(vim.env.LINE)
vim.api.nvim_buf_set_lines(0, line, line, false, { typed })
local function finding()
  return vim.diagnostic.get(0, { lnum = line })[1]
end
assert(vim.wait(60000, finding), "no finding came")

local labels = vim.tbl_map(function(item) return item.label end,
  ask("textDocument/completion", line, finding().col))
io.write(vim.json.encode({
  finding = typed:sub(finding().col + 1, finding().end_col),
  message = finding().message,
  completions = labels,
  definition = ask("textDocument/definition", line, typed:find("%w+%.") - 1).range.start.line,
}))

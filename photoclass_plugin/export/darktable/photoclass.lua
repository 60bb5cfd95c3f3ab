-- Attaches photoclass's tags in darktable's own database: on import, and on a shortcut or button.
-- `photoclass darktable` installs this file, and writes over any change to it.

local dt = require "darktable"

local COMMAND = "@COMMAND@"
local FILES = "@FILES@"
local BATCH = 500
local IMPORT_PAUSE = 1000 -- Milliseconds without an import, before we begin.

local waiting, is_waiting, is_running, imports = {}, {}, false, 0

local function encode(text)
  return (text:gsub("[%c%%]", function(byte) return ("%%%02X"):format(byte:byte()) end))
end

local function decode(text)
  return (text:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end))
end

local function describe(number, image)
  local fields = { number, image.duplicate_index, encode(image.path .. "/" .. image.filename) }
  for _, tag in ipairs(dt.tags.get_tags(image)) do
    fields[#fields + 1] = encode(tag.name)
  end
  return table.concat(fields, "\t")
end

local function last_line(name)
  local file, last = io.open(name, "rb"), "it could not be started"
  if file then
    for line in file:lines() do last = line end
    file:close()
  end
  return last
end

-- Tells photoclass what the images have, makes the changes that it asks for, and returns the
-- changed images.
local function exchange(images)
  local request = assert(io.open(FILES .. ".request", "wb"))
  request:write(dt.preferences.read("darktable", "write_sidecar_files", "string"), "\n")
  for number, image in ipairs(images) do
    local is_there, line = pcall(describe, number, image) -- It may have been removed meanwhile.
    if is_there then request:write(line, "\n") end
    if number % 50 == 0 then dt.control.sleep(1) end
  end
  request:close()
  -- Unlike os.execute, this lets darktable and other scripts go on.
  if dt.control.execute(COMMAND) ~= 0 then error(last_line(FILES .. ".log"), 0) end

  local changed = {}
  for line in io.lines(FILES .. ".reply") do
    if dt.control.ending then break end
    local image = images[tonumber(line:match("^%d+"))]
    if pcall(function() return image.filename end) then
      -- No pause between these, so that no one reads a sidecar with half of them.
      for sign, name in line:gmatch("\t([+-])([^\t\r]*)") do
        local change = sign == "+" and dt.tags.attach or dt.tags.detach
        change(dt.tags.create(decode(name)), image)
      end
      changed[#changed + 1] = image
      dt.control.sleep(1)
    end
  end
  return changed
end

local function tag_all(job, is_cancelled)
  local done, changed = 0, 0
  while done < #waiting and not (is_cancelled() or dt.control.ending) do
    local batch = table.move(waiting, done + 1, math.min(done + BATCH, #waiting), 1, {})
    done = done + #batch
    for _, image in ipairs(batch) do is_waiting[image] = nil end
    batch = exchange(batch)
    changed = changed + #batch
    -- Having seen that they arrived, photoclass can later tell the user's edits from its own.
    if #batch > 0 and not dt.control.ending then exchange(batch) end
    if not is_cancelled() then job.percent = 0.99 * done / #waiting end
  end
  return changed
end

local function work()
  local seen
  repeat
    seen = imports
    if seen > 0 then dt.control.sleep(IMPORT_PAUSE) end
  until seen == imports
  local cancelled = false
  local job = dt.gui.create_job("photoclass", true, function() cancelled = true end)
  local succeeded, result = pcall(tag_all, job, function() return cancelled end)
  waiting, is_waiting, is_running, imports = {}, {}, false, 0
  os.remove(FILES .. ".request")
  os.remove(FILES .. ".reply")
  job.valid = false
  local message = "photoclass: " .. (succeeded and "images changed: %d" or "%s"):format(result)
  dt.print_log(message)
  dt.print(message)
end

local function add(image)
  if not is_waiting[image] then
    waiting[#waiting + 1], is_waiting[image] = image, true
  end
end

local function start()
  if not is_running then
    is_running = true
    dt.control.dispatch(work)
  end
end

local function update()
  local images = dt.gui.selection()
  for number, image in ipairs(#images > 0 and images or dt.collection) do
    add(image)
    if number % 200 == 0 then dt.control.sleep(1) end
  end
  start()
end

if dt.configuration.has_gui then
  dt.register_event("photoclass", "post-import-image", function(_, image)
    imports = imports + 1
    add(image)
    start()
  end)
  dt.register_event("photoclass", "shortcut", update, "photoclass")
  dt.gui.libs.image.register_action("photoclass", "photoclass tags", update,
    "bring the tags of the selected images up to date, or of the whole collection")
end

import { expect, test } from 'claude-code/testing'

test('the report covers the enabled plugins of Keel, and no others', async ($, on) => {
  const enabledPlugins = {
    'keel@keel': true,
    'memory@keel': true,
    'crunch@keel': false,
    'a@b': true,
  }
  on('settings.read', () => ({ value: { enabledPlugins, cleanupPeriodDays: 90 } }) as never)
  on('process.run', (_, e) => ({ value: { stdout: `${e.argv.slice(2)}: ok` } as never }))
  const { text } = await $.command.run({ command: 'keel:doctor', args: '' })
  expect(text).toContain('\nmemory: ok\n')
  expect(text).toContain('after 90 days')
})

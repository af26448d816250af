# frozen_string_literal: true

module Formula
  # What user and group share: the fields of their line in a database.
  class Account < Resource
    def initialize(key, *)
      super
      @key = key
    end

    def exist?
      !fields.empty?
    end
    alias exists? exist?

    private

    def fields
      @fields ||= Target.run('getent', database, @key).stdout.chomp.split(':', -1)
    end
  end

  # user
  class User < Account
    name 'user'

    { username: 0, home: 5, shell: 6 }.each { |property, index| define_method(property) { fields[index] } }
    { uid: 2, gid: 3 }.each { |property, index| define_method(property) { fields[index]&.to_i } }

    def group
      id('-gn')&.first
    end
    alias groupname group

    def groups
      id('-Gn')
    end

    private

    def database
      'passwd'
    end

    def id(flag)
      Target.run('id', flag, '--', username).stdout.split if exist?
    end
  end

  # group
  class Group < Account
    name 'group'

    def gid
      fields[2]&.to_i
    end

    # One text, with commas between the names.
    def members
      fields[3].to_s
    end

    def members_array
      members.split(',')
    end

    private

    def database
      'group'
    end
  end
end
